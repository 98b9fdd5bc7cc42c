/** Calling and exporting a tool on the server. jupyter_toolmaker/jupyter/server/call_routes.py answers. */

import { Server } from './server';

export interface Field {
  name: string;
  annotation: string;
  required: boolean;
  initial: string;
  placeholder: string;
  choices: string[];
}

export interface Export {
  format: 'notebook' | 'bundle' | 'docker' | 'toolarena';
  offline: boolean;
  with_data: boolean;
}

export interface Outcome {
  printed: string;
  error?: string;
  result?: string;
  seconds?: number;
  files?: string[];
  figures?: string[];
}

/** Aborting `signal` closes the connection, and the server then ends the work. */
export function work(server: Server, path: string[], form: object, signal: AbortSignal): Promise<Outcome> {
  return server.ask(['tools', ...path], { method: 'POST', body: JSON.stringify(form), signal });
}
