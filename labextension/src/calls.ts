/** Calling and exporting a tool on the server. jupyter_toolmaker/jupyter/server/call_routes.py answers. */

import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';

import { Server } from './server';

export interface Field {
  name: string;
  annotation: string;
  control: string;
  required: boolean;
  initial: string;
  placeholder: string;
  choices: string[];
  /** What a file picker may put into it. */
  files: '' | 'one' | 'several';
}

export interface Export {
  format: 'notebook' | 'bundle' | 'docker' | 'toolarena';
  offline: boolean;
  with_data: boolean;
}

export interface Grid {
  type: 'table';
  title: string;
  columns: string[];
  rows: string[][];
  /** More than there are rows, if it was cut. */
  total: number;
  kinds: string[];
}

export type Part = Grid | { type: 'text'; title: string; text: string };

/** How one field was read. */
export interface Input {
  said: string;
  notes: string[];
  problem: string;
  /** What the user may have meant, and what to type for it. */
  choices: Record<string, string>;
  table: Grid | null;
  /** It changes with the files that the field names. */
  stamp: string;
}

export interface Reading {
  folder: string;
  inputs: Record<string, Input | undefined>;
  problem: string;
  replaces: string[];
  call: string;
  code: string;
  code_anywhere: string;
}

export interface Outcome {
  error?: string;
  /** The call did not begin, since it might write over these. */
  replaces?: string[];
  reading?: Reading;
  parts?: Part[];
  /** A file name for each part. */
  names?: string[];
  /** A cell that holds the result, if there can be one. */
  code?: string;
  advice?: string;
  notes?: string[];
  seconds?: number;
  files?: string[];
  figures?: string[];
}

export interface Filled {
  values: Record<string, string>;
  folder: string;
}

/** The reading, and the path of the server's root. */
export function read(server: Server, reference: string, form: Filled): Promise<Reading & { root: string }> {
  return server.ask(['tools', reference, 'inputs'], { method: 'POST', body: JSON.stringify(form) });
}

/** Aborting `signal` closes the connection, and the server then ends the work. */
export function exported(
  server: Server,
  reference: string,
  form: Export & { folder: string },
  signal: AbortSignal,
): Promise<Outcome> {
  return server.ask(['tools', reference, 'export'], { method: 'POST', body: JSON.stringify(form), signal });
}

const CUT_OFF = 'The connection to the Jupyter server was lost, which ends a call. Check that it is running.';

async function* lines(response: Response): AsyncGenerator<string> {
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const [first, ...others] = chunk.value.split('\n');
    const whole = [rest + first, ...others];
    rest = whole.pop()!;
    yield* whole;
  }
  yield rest;
}

export async function run(
  settings: ServerConnection.ISettings,
  reference: string,
  form: Filled & { replace: string[] },
  signal: AbortSignal,
  onProgress: (text: string) => void,
): Promise<Outcome> {
  const url = URLExt.join(settings.baseUrl, 'toolmaker/api/tools', encodeURIComponent(reference), 'run');
  try {
    const init = { method: 'POST', body: JSON.stringify(form), signal };
    for await (const line of lines(await ServerConnection.makeRequest(url, init, settings))) {
      const reply = JSON.parse(line) as Outcome & { progress?: string; message?: string };
      if (reply.progress === undefined) {
        return reply.message ? { error: reply.message } : reply;
      }
      onProgress(reply.progress);
    }
  } catch (cause) {
    throw new Error(CUT_OFF, { cause });
  }
  throw new Error(CUT_OFF);
}
