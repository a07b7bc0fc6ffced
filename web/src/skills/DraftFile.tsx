import { Download, FileQuestion } from 'lucide-react'
import { useState } from 'react'
import { request, unchanged, useEnvironment } from '../api'
import { useDraftFile } from '../api/files'
import { Card, Empty, LinkButton, Loaded, SaveButton, SaveTrouble, Segmented, useEdits } from '../ui'
import { CodeEditor, languageOf } from '../ui/CodeEditor'
import { Markdown } from '../ui/Markdown'
import styles from './Skill.module.css'

const views = [
  { value: 'source', label: 'Source' },
  { value: 'preview', label: 'Preview' },
] as const

function TextFile({ file, url, text, hash }: Record<'file' | 'url' | 'text' | 'hash', string>) {
  const writable = useEnvironment().can('agent:write')
  const [view, setView] = useState<'source' | 'preview'>('source')
  const edits = useEdits({ text }, hash, (changes, over) =>
    request(url, { method: 'PUT', body: changes.text ?? text, headers: unchanged(over) }),
  )
  const language = languageOf(file)
  return (
    <>
      <div className={styles.bar}>
        <code className="truncate">{file}</code>
        {language === 'markdown' && <Segmented label="View" options={views} value={view} onChange={setView} />}
        {writable && <SaveButton edits={edits} />}
      </div>
      <div className={styles.trouble}>
        <SaveTrouble edits={edits} />
      </div>
      <div className={styles.content} hidden={view !== 'source'}>
        <CodeEditor
          label={file}
          language={language}
          readOnly={!writable}
          value={edits.value.text}
          onChange={(text) => edits.set({ text })}
        />
      </div>
      {view === 'preview' && (
        <div className={styles.preview} role="region" aria-label="Preview" tabIndex={0}>
          <Markdown>{edits.value.text.replace(/^\uFEFF?---\r?\n.*?\n---/s, '')}</Markdown>
        </div>
      )}
    </>
  )
}

export function DraftFile({ file }: { file: string }) {
  const binary = (url: string) => (
    <Empty
      icon={FileQuestion}
      title="This file cannot be edited here"
      action={
        <LinkButton icon={Download} to={url} download={file.split('/').pop()} reloadDocument>
          Download
        </LinkButton>
      }
    >
      It is not UTF-8 text, or is larger than 2 MiB.
    </Empty>
  )
  return (
    <Card flush>
      <div className={styles.file}>
        <Loaded query={useDraftFile(file)}>
          {({ text, ...read }) => (text === undefined ? binary(read.url) : <TextFile file={file} text={text} {...read} />)}
        </Loaded>
      </div>
    </Card>
  )
}
