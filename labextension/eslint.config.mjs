import hooks from 'eslint-plugin-react-hooks';
import typescript from 'typescript-eslint';

export default typescript.config(...typescript.configs.recommendedTypeChecked, hooks.configs['recommended-latest'], {
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    // A repository's or a model's text must never be parsed as HTML by us.
    'no-restricted-syntax': [
      'error',
      { selector: '[name=/^(innerHTML|outerHTML|insertAdjacentHTML|dangerouslySetInnerHTML)$/]', message: 'Use text.' }
    ]
  }
});
