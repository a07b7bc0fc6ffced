import type { Schemas } from '../api'
import { Stack } from '../ui'

const placeOf = ({ file, line, column }: Schemas['Diagnostic']) => [file, line, column].filter(Boolean).join(':')

/** Why a release would break workflows, each reason with its place. */
export function Breaks({ diagnostics }: { diagnostics: Schemas['Diagnostic'][] }) {
  return (
    <Stack gap={2}>
      {diagnostics.map((diagnostic, i) => (
        <div key={i}>
          {diagnostic.file && <code>{placeOf(diagnostic)}</code>} {diagnostic.message}
        </div>
      ))}
    </Stack>
  )
}
