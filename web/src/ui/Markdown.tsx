import { memo } from 'react'
import Renderer, { type Components } from 'react-markdown'
import gfm from 'remark-gfm'
import styles from './Markdown.module.css'

const link = (href: string | undefined, text: React.ReactNode) =>
  href ? (
    <a href={href} target="_blank" rel="noreferrer">
      {text}
    </a>
  ) : (
    <span>{text}</span>
  )

const components: Components = {
  a: ({ href, children }) => link(href, children),
  // Loading a picture would tell its host whatever a model put in the address.
  img: ({ src, alt }) => link(src, alt || src),
  input: ({ checked }) => <input type="checkbox" checked={checked} disabled aria-label={checked ? 'Done' : 'Not done'} />,
}

const plugins = [gfm]

/** Text from a person or a model. HTML in it stays text. */
export const Markdown = memo(function Markdown({ children }: { children: string }) {
  return (
    <div className={styles.markdown}>
      <Renderer remarkPlugins={plugins} components={components}>
        {children}
      </Renderer>
    </div>
  )
})
