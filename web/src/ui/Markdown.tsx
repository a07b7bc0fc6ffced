import { memo, useMemo } from 'react'
import Renderer, { type Components } from 'react-markdown'
import gfm from 'remark-gfm'
import { encodePath } from '../api/client'
import styles from './Markdown.module.css'

/** A link without a scheme or a host names a file. One that tries to leave the files leads nowhere. */
function filePathIn(href: string) {
  const path = URL.parse(href, 'https://files.invalid/')
  if (path?.host !== 'files.invalid') return undefined
  try {
    const decoded = decodeURIComponent(path.pathname.slice(1))
    return decoded.split('/').includes('..') ? '' : decoded
  } catch {
    return ''
  }
}

function componentsFor(filesAt?: string): Components {
  const link = (href = '', text: React.ReactNode) => {
    const file = filePathIn(href)
    if (file === undefined) {
      return (
        <a href={href} target="_blank" rel="noreferrer">
          {text}
        </a>
      )
    }
    if (!file || !filesAt) return <span>{text}</span>
    return (
      <a href={`${filesAt}/${encodePath(file)}`} download={file.split('/').pop()}>
        {text}
      </a>
    )
  }
  return {
    a: ({ href, children }) => link(href, children),
    // Loading a picture would tell its host whatever a model put in the address.
    img: ({ src, alt }) => link(src, alt || src),
    input: ({ checked }) => <input type="checkbox" checked={checked} disabled aria-label={checked ? 'Done' : 'Not done'} />,
  }
}

const plugins = [gfm]

/** Text from a person or a model. HTML in it stays text. Links to files lead below `filesAt`. */
export const Markdown = memo(function Markdown({ children, filesAt }: { children: string; filesAt?: string }) {
  const components = useMemo(() => componentsFor(filesAt), [filesAt])
  return (
    <div className={styles.markdown}>
      <Renderer remarkPlugins={plugins} components={components}>
        {children}
      </Renderer>
    </div>
  )
})
