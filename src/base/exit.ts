export const EXIT = { ok: 0, refused: 1, usage: 2 } as const;

/** Ends a command with one line on stderr and no stack trace. */
export class CommandError extends Error {
  constructor(
    message: string,
    readonly exitCode: number,
  ) {
    super(message);
  }
}

export function usageError(message: string): CommandError {
  return new CommandError(message, EXIT.usage);
}

export function refusalError(message: string): CommandError {
  return new CommandError(message, EXIT.refused);
}
