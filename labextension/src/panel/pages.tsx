/** The list, and the pages in front of it. */

import { ReactWidget } from '@jupyterlab/ui-components';
import * as React from 'react';

import { MakeRow, Removed, ToolRow } from '../types';
import { PageContext, Panel, PanelContext, Place } from './context';
import { Findings, Welcome } from './doctor';
import { Importing } from './importing';
import { ToolList } from './list';
import { MakeList, MakePage } from './makes';
import { NewTool } from './new';
import { Page, Problem } from './parts';
import { ToolPage } from './tool';
import { Deletions, RemovedPage } from './versions';

function pageAt(place: Place): React.ReactNode {
  switch (place.page) {
    case 'tool':
      return <ToolPage reference={place.reference} />;
    case 'make':
      return <MakePage run={place.run} />;
    case 'new':
      return <NewTool />;
    case 'import':
      return <Importing />;
    case 'removed':
      return <RemovedPage />;
    case 'doctor':
      return (
        <Page title="This machine">
          <Findings askModel />
        </Page>
      );
    default:
      return null;
  }
}

function Layer(props: { place: Place; shown: boolean; changes: number; onUse: () => void }): React.ReactElement {
  const { place, shown, onUse } = props;
  const [changes, setChanges] = React.useState(props.changes);
  if (shown && changes !== props.changes) {
    setChanges(props.changes);
  }
  const page = React.useMemo(() => ({ shown, changes }), [shown, changes]);
  return (
    <div hidden={!shown} onChange={onUse} onSubmit={onUse}>
      <PageContext.Provider value={page}>{pageAt(place)}</PageContext.Provider>
    </div>
  );
}

export class Pages extends ReactWidget {
  place: Place = { page: 'list' };
  tools: ToolRow[] | null = null;
  /** Whether `tools` is only the start of the list. */
  partial = false;
  makes: MakeRow[] = [];
  removed: Removed[] = [];
  lastDeleted: Removed[] = [];
  changes = 0;
  problem = '';
  /** A tool's page on which something was typed or started is only hidden when it is left, so neither is lost. */
  private used = new Map<string, Place>();

  constructor(private panel: Panel) {
    super();
    this.addClass('tm-pages');
  }

  /** Close the pages of tools that are gone. */
  prune(): void {
    const names = new Set(this.tools?.map(tool => tool.name));
    for (const [key, place] of this.used) {
      if (place.page === 'tool' && !names.has(place.reference.split('@')[0])) {
        this.used.delete(key);
      }
    }
  }

  render(): React.ReactElement {
    const { tools, place } = this;
    const front = JSON.stringify(place);
    const above = (
      <>
        <Deletions last={this.lastDeleted} removed={this.removed} />
        <MakeList makes={this.makes} />
      </>
    );
    // The list stays behind a page, so that its search and scroll are there on the way back.
    return (
      <PanelContext.Provider value={this.panel}>
        <div className={place.page === 'list' ? 'tm-home' : 'tm-home tm-behind'}>
          {this.problem && <Problem>{this.problem}</Problem>}
          {tools &&
            (tools.length ? (
              <ToolList tools={tools} partial={this.partial}>
                {above}
              </ToolList>
            ) : (
              <Welcome>{above}</Welcome>
            ))}
        </div>
        {[...new Map([...this.used, [front, place]])].map(([key, one]) => (
          <Layer
            key={key}
            place={one}
            shown={key === front}
            changes={this.changes}
            onUse={() => one.page === 'tool' && this.used.set(key, one)}
          />
        ))}
      </PanelContext.Provider>
    );
  }
}
