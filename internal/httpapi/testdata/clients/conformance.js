// Runs MCP's conformance suite. It imports globSync for a command that we do not use, and Node.js 20 has none.
import { register } from 'node:module'

const module = (source) => `data:text/javascript,${encodeURIComponent(source)}`
const fs = module(`export * from 'node:fs'; export const globSync = undefined`)
register(
  module(`export const resolve = (name, context, next) =>
    next(name === 'fs' && context.parentURL.includes('/conformance/dist/') ? ${JSON.stringify(fs)} : name, context)`),
)
await import('@modelcontextprotocol/conformance/dist/index.js')
