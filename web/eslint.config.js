import js from '@eslint/js'
import a11y from 'eslint-plugin-jsx-a11y'
import hooks from 'eslint-plugin-react-hooks'
import { defineConfig, globalIgnores } from 'eslint/config'
import typescript from 'typescript-eslint'

export default defineConfig(
  globalIgnores(['dist', 'test-results', 'src/api/schema.d.ts', 'eslint.*.js']),
  js.configs.recommended,
  typescript.configs.strictTypeChecked,
  {
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      'no-restricted-syntax': [
        'error',
        { selector: 'JSXAttribute[name.name="dangerouslySetInnerHTML"]', message: 'Text from users and models stays text.' },
      ],
    },
  },
  {
    files: ['src/**'],
    extends: [hooks.configs.flat.recommended, a11y.flatConfigs.recommended],
    // What scrolls must take the focus, or a keyboard cannot scroll it.
    rules: { 'jsx-a11y/no-noninteractive-tabindex': ['error', { roles: ['region', 'log', 'group', 'tabpanel'] }] },
  },
)
