name: notes
version: 1.0.0
providers:
  notes:
    import: ./notes.ts
    config: { folder: ./notes }
