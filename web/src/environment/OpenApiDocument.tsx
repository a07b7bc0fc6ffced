import { useState } from 'react'
import { api, body, envRoute, useAction, useEnvironment, type Schemas } from '../api'
import { Button, Checkbox, ErrorNotice, FileButton, Row, TextField } from '../ui'
import styles from './openApiDocument.module.css'

const maxShown = 100
const maxBytes = 32 * 2 ** 20
/** A document with up to this many operations starts with all of them chosen. */
const few = 20

/** A document that has been read, with the operations to keep. */
export interface Choice {
  source: Schemas['OpenAPISource']
  listing: Schemas['Listing']
  operations: string[]
}

function Operations({ choice, onChange }: { choice: Choice; onChange: (choice: Choice) => void }) {
  const [search, setSearch] = useState('')
  const { listing, operations } = choice
  const words = search.toLowerCase().split(/\s+/)
  const found = listing.operations.filter(({ name, id, method, path, summary }) =>
    words.every((word) => [name, id, method, path, summary].join(' ').toLowerCase().includes(word)),
  )
  const toggle = (name: string, keep: boolean) =>
    onChange({ ...choice, operations: keep ? [...operations, name] : operations.filter((other) => other !== name) })
  return (
    <>
      <TextField
        label="Find an operation"
        type="search"
        hint={`${operations.length} of ${listing.operations.length} chosen. Each becomes a tool.`}
        value={search}
        onChange={setSearch}
        onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
      />
      <div className={styles.operations} role="group" aria-label="Operations">
        {found.slice(0, maxShown).map(({ name, method, path, summary, problem }) => (
          <Checkbox
            key={`${method} ${path}`}
            label={name}
            hint={`${method} ${path}${problem ? `. It cannot be used, because ${problem}.` : summary ? ` · ${summary}` : ''}`}
            disabled={!!problem}
            checked={operations.includes(name)}
            onChange={(keep) => toggle(name, keep)}
          />
        ))}
        {found.length === 0 && <span className="muted">No operation has those words.</span>}
        {found.length > maxShown && <span className="muted">{found.length - maxShown} more. Type to narrow the list.</span>}
      </div>
    </>
  )
}

/** Reads an OpenAPI document from a URL or a file, and lets the user choose among its operations. Nothing is saved yet. */
export function OpenApiDocument({ choice, onChange }: { choice?: Choice; onChange: (choice: Choice) => void }) {
  const { path } = useEnvironment()
  const [url, setUrl] = useState('')
  const read = useAction(
    async (file: File | undefined) => {
      if (file && file.size > maxBytes) throw new Error('The document is larger than the limit of 32 MiB.')
      const source = file ? { content: await file.text() } : { url: url.trim() }
      const listing = await body(api.POST(`${envRoute}/openapi/operations`, { params: { path }, body: source }))
      const usable = listing.operations.filter(({ problem }) => !problem).map(({ name }) => name)
      onChange({ source, listing, operations: usable.length <= few ? usable : [] })
    },
    { inline: true },
  )
  return (
    <>
      <TextField
        label="Import from a URL"
        hint="An OpenAPI 3.0 or 3.1 document, in JSON or YAML."
        optional
        mono
        placeholder="https://shop.example.com/openapi.json"
        value={url}
        onChange={setUrl}
      />
      <Row wrap>
        <Button disabled={!url.trim()} busy={read.isPending} onClick={() => read.mutate(undefined)}>
          List its operations
        </Button>
        <FileButton accept=".json,.yaml,.yml" disabled={read.isPending} onPick={([file]) => file && read.mutate(file)}>
          Import from a file
        </FileButton>
      </Row>
      {read.error && <ErrorNotice error={read.error} />}
      {choice && <Operations choice={choice} onChange={onChange} />}
    </>
  )
}
