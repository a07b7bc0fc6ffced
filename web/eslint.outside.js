// For the repository's JavaScript and TypeScript outside the app. It is run from the repository's root.
import js from '@eslint/js'
import { defineConfig, globalIgnores } from 'eslint/config'
import typescript from 'typescript-eslint'

const readonly = (...names) => Object.fromEntries(names.map((name) => [name, 'readonly']))

export default defineConfig(
  globalIgnores(['sdk/typescript/dist', 'sdk/typescript/src/schema.ts', 'examples/embedded-chat/dist']),
  js.configs.recommended,
  { files: ['internal/httpapi/**', 'sdk/testdata/**'], languageOptions: { globals: readonly('console', 'fetch', 'process', 'URL') } },
  { files: ['examples/**'], ignores: ['examples/embedded-chat/**'], languageOptions: { globals: readonly('correct', 'ok', 'tools') } },
  { files: ['examples/embedded-chat/*.js'], languageOptions: { globals: readonly('console', 'process', 'URL') } },
  {
    files: ['examples/embedded-chat/page/**'],
    languageOptions: { globals: readonly('AbortController', 'crypto', 'document', 'fetch', 'URL') },
    rules: {
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({ property, message: 'Text from a model stays text.' })),
      ],
    },
  },
  {
    files: ['sdk/typescript/**/*.ts'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
)
