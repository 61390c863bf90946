name: tickets
version: 2.0.0
pluginDownloadURL: https://downloads.example.com/tickets
providers:
  tickets: { import: ./tickets.ts }
