// For the repository's JavaScript outside the app. It is run from the repository's root.
import js from '@eslint/js'
import { defineConfig } from 'eslint/config'

const readonly = (...names) => Object.fromEntries(names.map((name) => [name, 'readonly']))

export default defineConfig(
  js.configs.recommended,
  { files: ['internal/httpapi/**'], languageOptions: { globals: readonly('console', 'fetch', 'process', 'URL') } },
  { files: ['examples/**'], languageOptions: { globals: readonly('correct', 'ok', 'tools') } },
)
