/** What every page of the panel can reach. */

import { IRenderMimeRegistry } from '@jupyterlab/rendermime';
import { createContext, useContext, useEffect, useState } from 'react';

import { messageOf, Refusal, Server } from '../server';
import { Removed, Tool } from '../types';
import { Workplace } from '../workplace';

export type Place =
  | { page: 'list' | 'new' | 'doctor' | 'import' | 'removed' }
  | { page: 'tool'; reference: string }
  | { page: 'make'; run: string };

export interface Services {
  server: Server;
  rendermime: IRenderMimeRegistry;
  workplace: Workplace;
  insertCall: (tool: Tool) => Promise<void>;
  insertMake: (source: string) => Promise<void>;
  /** Of the current notebook, under the server's root. */
  folder: () => string;
  reveal: () => void;
}

export interface Panel extends Services {
  go: (place: Place) => void;
  refresh: () => void;
  /** Say on the list that these versions were deleted, with a way to undo it. */
  deleted: (versions: Removed[]) => void;
}

/** Whether the page is in front, and a number that rises whenever the toolbox changes while it is. */
export const PageContext = createContext({ shown: true, changes: 0 });

export const PanelContext = createContext<Panel | null>(null);

export function usePanel(): Panel {
  return useContext(PanelContext)!;
}

export interface Answer<T> {
  value?: T;
  error?: string;
}

/** Asks again whenever `ask` is a new function or `changes` rises, and keeps the last answer until the next has come. */
export function useAnswer<T>(ask: () => Promise<T>, changes = 0): Answer<T> {
  const [answer, setAnswer] = useState<Answer<T>>({});
  useEffect(() => {
    let wanted = true;
    ask().then(
      value => wanted && setAnswer({ value }),
      // If the server is only out of reach, the page stays, with what is typed and running in it.
      error =>
        wanted &&
        setAnswer(({ value }) => ({ error: messageOf(error), value: error instanceof Refusal ? undefined : value })),
    );
    return () => {
      wanted = false;
    };
  }, [ask, changes]);
  return answer;
}
