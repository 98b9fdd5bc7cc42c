/** Which cells are ours. The answer is in their metadata, so it is saved with the notebook. */

import { ICellModel } from '@jupyterlab/cells';

import { State, StoryCell } from '../types';

export const MARK = 'toolmaker';

export interface Mark {
  /** The id of the `%%maketool` cell. */
  anchor: string;
  run: string;
  key: string;
  kind: StoryCell['kind'];
  /** Of the source as we last wrote it. */
  hash: string;
  code?: string;
  tool?: string;
  options?: string[][];
  /** The hash of the `%%maketool` cell as it was run. */
  asked?: string;
  /** That cell has since been run again, and failed before anything was made. */
  old?: boolean;
  /** Only the status and the card have this. */
  make?: { state: State; name: string; version: string; source: string; hintable: boolean };
  /** Only the status has this. */
  folded?: boolean;
}

/** FNV-1a. It only has to notice an edit. */
export function hash(text: string): string {
  let sum = 0x811c9dc5;
  for (let n = 0; n < text.length; n++) {
    sum = Math.imul(sum ^ text.charCodeAt(n), 0x01000193);
  }
  return (sum >>> 0).toString(16);
}

export function markOf(cell: ICellModel | undefined): Mark | undefined {
  const mark = cell?.getMetadata(MARK) as Partial<Mark> | null | undefined;
  return typeof mark?.anchor === 'string' && typeof mark.key === 'string' ? (mark as Mark) : undefined;
}

/** The mark of a cell that the user has not edited. Any other cell is the user's, and is never changed, hidden or removed. */
export function ownMark(cell: ICellModel | undefined): Mark | undefined {
  const mark = markOf(cell);
  return cell?.type === 'markdown' && mark?.hash === hash(cell.sharedModel.getSource()) ? mark : undefined;
}

export function cellsOf(cells: Iterable<ICellModel>, anchor: string): ICellModel[] {
  return [...cells].filter(cell => markOf(cell)?.anchor === anchor);
}
