import { BookOpen } from 'lucide-react'
import { useState } from 'react'
import { apiRoot, useGet, useList, type Schemas } from '../api'
import { FileTable } from '../files/FileTable'
import { UploadButton } from '../files/Upload'
import { Button, Card, Empty, Loaded, Notice, SearchInput } from '../ui'
import { Affected } from './Affected'
import { EmbeddingModel } from './EmbeddingModel'
import type { Kit } from './kit'
import styles from './Knowledge.module.css'

function Hits({ hits }: { hits: Schemas['Hit'][] }) {
  if (hits.length === 0) return <p className="muted">No passage has these words.</p>
  return (
    <ol className={styles.hits} aria-label="Passages">
      {hits.map(({ path, line, page, text }, i) => (
        <li key={i}>
          <strong>{path}</strong> <span className="muted">{page ? `page ${page}` : line && `line ${line}`}</span>
          <p>{text}</p>
        </li>
      ))}
    </ol>
  )
}

function Search({ kit }: { kit: Kit }) {
  const [typed, setTyped] = useState('')
  const [query, setQuery] = useState('')
  const hits = useGet('/kits/{kit}/search', { path: { kit: kit.slug }, query: { query } }, { enabled: query !== '' })
  return (
    <Card title="Try a search" description="It finds what an agent's search_knowledge would.">
      <form
        className={styles.search}
        onSubmit={(event) => {
          event.preventDefault()
          setQuery(typed.trim())
        }}
      >
        <SearchInput label="Words to look for" value={typed} onChange={setTyped} />
        <Button type="submit">Search</Button>
      </form>
      {query && (
        <Loaded query={hits}>
          {({ items, note }) => (
            <>
              {note && <Notice tone="warning">{note}</Notice>}
              <Hits hits={items} />
            </>
          )}
        </Loaded>
      )}
    </Card>
  )
}

export function Knowledge({ kit }: { kit: Kit }) {
  const url = `${apiRoot}/kits/${kit.slug}/knowledge`
  const documents = useList('/kits/{kit}/knowledge', { path: { kit: kit.slug } })
  const uploads = (
    <>
      <UploadButton folder to={url} />
      <UploadButton variant="primary" to={url} />
    </>
  )
  return (
    <>
      <Affected kit={kit} />
      {!!documents.data?.length && <Search kit={kit} />}
      <Card title="Documents" description="Linked agents read them in the mount knowledge." actions={uploads} flush>
        <FileTable
          files={documents}
          url={url}
          writable
          empty={
            <Empty icon={BookOpen} title="No documents">
              Text, HTML, PDF, Word, Excel, PowerPoint and e-mail can be searched. Other files are kept too.
            </Empty>
          }
        />
      </Card>
      <EmbeddingModel kit={kit} />
    </>
  )
}
