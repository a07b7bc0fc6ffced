import { execFileSync } from 'node:child_process'
import { availableParallelism } from 'node:os'
import { defineConfig } from '@playwright/test'

const chromium = process.env.ARCHMAX_CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim()

export default defineConfig({
  testDir: 'e2e',
  globalSetup: './e2e/harness/build.ts',
  reporter: 'list',
  // Every test has its own server, data folder and ports.
  fullyParallel: true,
  workers: Math.min(availableParallelism(), 4),
  timeout: 120_000,
  expect: { timeout: 15_000 },
  use: {
    launchOptions: { executablePath: chromium },
    viewport: { width: 1440, height: 900 },
    locale: 'en-US',
    timezoneId: 'UTC',
    reducedMotion: 'reduce',
    actionTimeout: 15_000,
    screenshot: 'only-on-failure',
  },
})
