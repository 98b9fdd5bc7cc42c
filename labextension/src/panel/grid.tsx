/** A table of texts, of which more is drawn as the user scrolls. */

import * as React from 'react';

import { Grid } from '../calls';

const CELLS_AT_A_TIME = 4000;

export function delimited({ columns, rows }: Grid, separator: ',' | '\t'): string {
  const quoted = (cell: string): string =>
    cell.includes(separator) || /["\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
  // An empty line would be taken for no row at all.
  return [columns, ...rows].map(row => (row.map(quoted).join(separator) || '""') + '\n').join('');
}

export function Table({ grid }: { grid: Grid }): React.ReactElement {
  const step = Math.max(Math.floor(CELLS_AT_A_TIME / Math.max(grid.columns.length, 1)), 60);
  const [count, setCount] = React.useState(step);
  const rows = React.useMemo(
    () =>
      grid.rows.slice(0, count).map((row, n) => (
        <tr key={n}>
          {row.map((cell, place) => (
            <td key={place}>{cell}</td>
          ))}
        </tr>
      )),
    [grid, count],
  );
  return (
    <div
      className="tm-grid"
      tabIndex={0}
      onScroll={({ currentTarget: box }) => {
        if (count < grid.rows.length && box.scrollTop + 2 * box.clientHeight > box.scrollHeight) {
          setCount(count + step);
        }
      }}
    >
      <table>
        <thead>
          <tr>
            {grid.columns.map((name, place) => (
              <th key={place}>
                {name}
                {grid.kinds[place] && <div className="tm-faint">{grid.kinds[place]}</div>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{rows}</tbody>
      </table>
    </div>
  );
}
