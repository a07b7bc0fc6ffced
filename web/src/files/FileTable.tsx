import { useQuery } from '@tanstack/react-query'
import { Download, Eye, Trash2 } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import { encodePath, request, unchanged, type List, type Schemas } from '../api'
import { decodeText } from '../api/files'
import { confirm, Dialog, formatBytes, IconButton, LinkButton, Loaded, Notice, Row, Table, Time, Titled } from '../ui'
import styles from './Files.module.css'

type Stored = Schemas['StoredFile'] & { note?: string }

const previewBytes = 128 << 10

function TextPreview({ url, size }: { url: string; size: number }) {
  const cutOff = size > previewBytes
  const query = useQuery({
    queryKey: [url, 'preview'],
    queryFn: async () => {
      const response = await request(url, { headers: cutOff ? { Range: `bytes=0-${previewBytes - 1}` } : {} })
      return decodeText(await response.arrayBuffer(), cutOff) ?? null
    },
  })
  const show = (text: string) => (
    <>
      {cutOff && <Notice>This is its first {formatBytes(previewBytes)}.</Notice>}
      <div role="region" aria-label="Content" tabIndex={0} className={styles.text}>
        {text}
      </div>
    </>
  )
  return (
    <Loaded query={query}>
      {(text) => (text === null ? <Notice>This file is not UTF-8 text. Download it to open it.</Notice> : show(text))}
    </Loaded>
  )
}

interface Props {
  files: List<Stored>
  /** Where the API has them. */
  url: string
  writable?: boolean
  empty: ReactNode
}

export function FileTable({ files, url, writable, empty }: Props) {
  const [shown, setShown] = useState<Stored>()
  const urlOf = ({ path }: Stored) => `${url}/${encodePath(path)}`
  const remove = (file: Stored) =>
    confirm({
      title: `Delete ${file.path}?`,
      text: 'It is not versioned, so this cannot be undone.',
      action: 'Delete',
      danger: true,
      run: () => request(urlOf(file), { method: 'DELETE', headers: file.sha256 ? unchanged(file.sha256) : {} }),
    })
  const name = (file: Stored) => (
    <button type="button" className={styles.name} onClick={() => setShown(file)}>
      {file.path}
    </button>
  )
  const actions = (file: Stored) => (
    <Row gap={1}>
      <IconButton size="small" icon={Eye} label={`View ${file.path}`} onClick={() => setShown(file)} />
      <LinkButton
        size="small"
        variant="ghost"
        icon={Download}
        aria-label={`Download ${file.path}`}
        to={urlOf(file)}
        download={file.path.split('/').pop()}
        reloadDocument
      />
      {writable && <IconButton size="small" icon={Trash2} label={`Delete ${file.path}`} onClick={() => void remove(file)} />}
    </Row>
  )
  return (
    <>
      <Table
        label="Files"
        rows={files}
        rowKey={({ path }) => path}
        empty={empty}
        columns={[
          { header: 'Path', cell: (file) => <Titled title={name(file)}>{file.note}</Titled> },
          { header: 'Size', fit: true, align: 'end', cell: ({ size }) => formatBytes(size) },
          { header: 'Changed', fit: true, minor: true, cell: ({ updatedAt }) => <Time at={updatedAt} /> },
          { header: '', cell: actions },
        ]}
      />
      {shown && (
        <Dialog title={shown.path} description={formatBytes(shown.size)} size="large" onClose={() => setShown(undefined)}>
          {/\.(png|jpe?g|gif|webp)$/i.test(shown.path) ? (
            <img className={styles.picture} src={urlOf(shown)} alt={shown.path} />
          ) : (
            <TextPreview url={urlOf(shown)} size={shown.size} />
          )}
        </Dialog>
      )}
    </>
  )
}
