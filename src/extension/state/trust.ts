import * as vscode from 'vscode';

const commandsRequiringTrust = new Set<string>();

export function markTrustRequired(command: string): void {
  commandsRequiringTrust.add(command);
}

/** Returns false if `command` requires trust and the workspace is untrusted. */
export function isCommandAllowed(command: string): boolean {
  return vscode.workspace.isTrusted || !commandsRequiringTrust.has(command);
}

/** Returns `hint` only in a trusted workspace. For hints whose click action writes. */
export function getHintIfTrusted(hint: string): string | undefined {
  return vscode.workspace.isTrusted ? hint : undefined;
}
