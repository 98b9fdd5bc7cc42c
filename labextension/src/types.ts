/** What the kernel and the server send. jupyter_toolmaker/core/render/cells.py and jupyter_toolmaker/jupyter/server write these. */

import type { Field } from './calls';
import type { Card } from './panel/evidence';

export const STORY_TYPE = 'application/vnd.jupyter-toolmaker.story+json';

export type State = 'running' | 'ok' | 'failed';

export interface StoryCell {
  key: string;
  kind: 'status' | 'step' | 'attempt' | 'failure' | 'card';
  source: string;
  code?: string;
  /** A tool's card has its NAME@VERSION. */
  tool?: string;
  /** An attempt has the flags and values that install what the model added. */
  options?: string[][];
}

export interface Story {
  /** The id of the `%%maketool` cell. Only the kernel knows it. */
  anchor?: string;
  run: string;
  heard: number;
  state: State;
  name: string;
  version: string;
  source: string;
  hintable: boolean;
  cells: StoryCell[];
}

export interface Version {
  version: string;
  number: number;
  created: string;
}

export interface Removed extends Version {
  name: string;
}

export interface ToolRow extends Version {
  name: string;
  summary: string;
  source: string;
  doc: string;
  /** The shared toolbox that holds it, or else empty. */
  shared: string;
}

export interface Tool extends ToolRow {
  signature: string;
  current: boolean;
  facts: Record<string, string>;
  card: Card;
  versions: (Version & { current: boolean })[];
  /** Markdown */
  code: string;
  /** Markdown */
  recipe: string;
  trajectory: StoryCell[];
  call: string;
  fields: Field[];
}

export interface DiskPart {
  name: string;
  size: number | null;
  note: string;
}

export interface MakeRow {
  run: string;
  name: string;
  state: State;
  status: string;
  doing: string;
}

export interface Finding {
  name: string;
  ok: boolean;
  detail: string;
  needed: boolean;
}
