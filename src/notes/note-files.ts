/** The paths of the notes of one branch, or of one directory outside any repository. */
export interface NoteFiles {
  worklog: string;
  state: string;
  /** The states that were replaced. */
  pastStates: string;
  lane: string;
  memory: string;
  records: string;
}
