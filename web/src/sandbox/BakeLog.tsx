import { useEffect, useRef, useState } from 'react'
import { refresh, type Schemas } from '../api'
import { Card, formatBytes, Loading, Row, Spinner } from '../ui'
import styles from './Sandbox.module.css'
import { plain, Screen } from './Screen'

type Bake = Schemas['SnapshotDetail']

const stages = {
  pull: 'Pulling the image',
  unpack: 'Unpacking',
  clis: 'Installing the CLIs',
  init: 'Running the init script',
  save: 'Saving',
}

function progressOf({ stage, done, total }: Bake) {
  const amount = done ? `: ${formatBytes(done)}${total ? ` of ${formatBytes(total)}` : ''}` : ''
  return (stage ? stages[stage] : 'Starting') + amount
}

/** With `reveal` it scrolls into view, since a long history can be above it. */
export function BakeLog({ title, url, reveal }: { title: string; url: string; reveal: boolean }) {
  const frame = useRef<HTMLDivElement>(null)
  useEffect(() => {
    if (reveal) frame.current?.scrollIntoView({ block: 'nearest' })
  }, [reveal])
  const [bake, setBake] = useState<Bake>()
  const [lost, setLost] = useState(false)
  useEffect(() => {
    const events = new EventSource(url)
    let log = ''
    events.onmessage = ({ data }: MessageEvent<string>) => {
      const now = JSON.parse(data) as Bake
      log += now.log
      setBake({ ...now, log })
      if (now.status === 'baking') return
      events.close()
      void refresh()
    }
    events.onerror = () => setLost(events.readyState === EventSource.CLOSED)
    return () => events.close()
  }, [url])
  const progress = bake?.status === 'baking' && !lost && (
    <Row className="muted small">
      <Spinner /> {progressOf(bake)}
    </Row>
  )
  return (
    <div ref={frame}>
      <Card title={title} description={bake?.image} actions={progress} flush>
        {bake || lost ? (
          <Screen label="Bake log">
            {plain(bake?.log ?? '')}
            {bake?.status === 'ready' && !bake.log && <p className="muted">The bake printed nothing.</p>}
            {bake?.reason && <p className={styles.failed}>{bake.reason}</p>}
            {lost && <p className={styles.failed}>The log stopped coming. Reload the page to see the rest.</p>}
          </Screen>
        ) : (
          <Loading />
        )}
      </Card>
    </div>
  )
}
