import react from '@vitejs/plugin-react'
import { defineConfig } from 'vite'

export default defineConfig({
  plugins: [react()],
  build: {
    // The content security policy takes no font from a data: URL.
    assetsInlineLimit: 0,
    // Older targets would have light-dark() rewritten, which the theme switch cannot reach.
    cssTarget: ['chrome125', 'firefox128', 'safari18'],
    license: { fileName: 'licenses.txt' },
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
  },
  server: { proxy: { '/api': { target: process.env.ARCHMAX_SERVER ?? 'http://127.0.0.1:8080' } } },
})
