/** The server extension's routes. */

import { URLExt } from '@jupyterlab/coreutils';
import { ServerConnection } from '@jupyterlab/services';

import { DiskPart, Finding, MakeRow, Removed, Story, Tool, ToolRow } from './types';

const ABSENT =
  'The server extension does not answer. Run `jupyter server extension enable jupyter_toolmaker` and restart Jupyter.';

/** The server has answered, and asking again would not help. */
export class Refusal extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export class Server {
  constructor(private settings: ServerConnection.ISettings) {}

  async ask<T>(path: string[], init: RequestInit = {}, query = ''): Promise<T> {
    const url = URLExt.join(this.settings.baseUrl, 'toolmaker/api', ...path.map(encodeURIComponent));
    const response = await ServerConnection.makeRequest(url + query, init, this.settings).catch(() => {
      throw new Error('The Jupyter server cannot be reached. Check that it is running.');
    });
    const body: unknown = await response.json().catch(() => null);
    if (response.ok && body !== null) {
      return body as T;
    }
    const said = (body as { message?: string } | null)?.message;
    const message = said || (response.status === 404 ? ABSENT : `The server answered ${response.status}. See its log.`);
    throw response.status < 500 ? new Refusal(message) : new Error(message);
  }

  tools(limit?: number): Promise<ToolRow[]> {
    return this.ask(['tools'], {}, limit ? `?limit=${limit}` : '');
  }

  /** The names of the matching tools, best first. */
  search(query: string): Promise<string[]> {
    return this.ask(['search'], {}, `?${new URLSearchParams({ query: query.slice(0, 1000) })}`);
  }

  spelling(query: string): Promise<{ corrected: string }> {
    return this.ask(['spelling'], {}, `?${new URLSearchParams({ query: query.slice(0, 1000) })}`);
  }

  tool(reference: string): Promise<Tool> {
    return this.ask(['tools', reference]);
  }

  disk(reference: string): Promise<DiskPart[]> {
    return this.ask(['tools', reference, 'disk']);
  }

  remove(reference: string): Promise<unknown> {
    return this.ask(['tools', reference], { method: 'DELETE' });
  }

  removed(): Promise<Removed[]> {
    return this.ask(['removed']);
  }

  restore(reference: string): Promise<unknown> {
    return this.ask(['tools', reference, 'restore'], { method: 'POST' });
  }

  import(form: { path: string; network: boolean; env: string[]; relock: boolean }): Promise<{ name: string }> {
    return this.ask(['import'], { method: 'POST', body: JSON.stringify(form) });
  }

  /** `stamp` changes whenever the list of tools does. */
  makes(): Promise<{ makes: MakeRow[]; stamp: string }> {
    return this.ask(['makes']);
  }

  story(run: string): Promise<Story> {
    return this.ask(['makes', run]);
  }

  doctor(askModel: boolean): Promise<Finding[]> {
    return this.ask(['doctor'], { method: 'POST' }, `?ask_model=${askModel}`);
  }
}
