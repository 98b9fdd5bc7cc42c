/** What every page of the panel can reach. */

import { IRenderMimeRegistry } from '@jupyterlab/rendermime';
import { createContext, useContext, useEffect, useState } from 'react';

import { messageOf, Server } from '../server';
import { Tool } from '../types';

export type Place =
  { page: 'list' | 'new' | 'doctor' } | { page: 'tool'; reference: string } | { page: 'make'; run: string };

export interface Services {
  server: Server;
  rendermime: IRenderMimeRegistry;
  insertCall: (tool: Tool) => Promise<void>;
  insertMake: (source: string) => Promise<void>;
  /** Of the current notebook, under the server's root. */
  folder: () => string;
  reveal: () => void;
}

export interface Panel extends Services {
  go: (place: Place) => void;
  refresh: () => void;
}

export const PanelContext = createContext<Panel | null>(null);

export function usePanel(): Panel {
  return useContext(PanelContext)!;
}

export interface Answer<T> {
  value?: T;
  error?: string;
}

/** Asks again whenever `ask` is a new function, and keeps the last answer until the next has come. */
export function useAnswer<T>(ask: () => Promise<T>): Answer<T> {
  const [answer, setAnswer] = useState<Answer<T>>({});
  useEffect(() => {
    let wanted = true;
    ask().then(
      value => wanted && setAnswer({ value }),
      error => wanted && setAnswer({ error: messageOf(error) }),
    );
    return () => {
      wanted = false;
    };
  }, [ask]);
  return answer;
}
