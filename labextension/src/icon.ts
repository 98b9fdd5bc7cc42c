import { LabIcon } from '@jupyterlab/ui-components';

export const toolboxIcon = new LabIcon({
  name: 'jupyter-toolmaker:toolbox',
  svgstr: `<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 24 24">
    <path class="jp-icon3" fill="#616161" fill-rule="evenodd"
      d="M9 3h6l2 2v2h3l2 2v4h-4v-2h-3v2H9v-2H6v2H2V9l2-2h3V5zm0 2v2h6V5zM2 14.5h4v2h3v-2h6v2h3v-2h4V20l-1 1H3l-1-1z"/>
  </svg>`,
});
