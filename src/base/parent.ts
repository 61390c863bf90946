/** Calls `gone` once the process that started this one has ended, however it ended. The watch does not keep this process alive. */
export function watchParent(gone: () => void): void {
  const parent = process.ppid;
  // Windows gives an orphan no new parent.
  const hasEnded = process.platform === "win32" ? () => !isRunning(parent) : () => process.ppid !== parent;
  setInterval(() => hasEnded() && gone(), 500).unref();
}

/** Whether a process with this ID is running. */
export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
