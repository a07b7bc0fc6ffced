import { clsx } from 'clsx'
import styles from './Avatar.module.css'

function hueOf(name: string) {
  let hue = 0
  for (const letter of name) hue = (hue * 31 + (letter.codePointAt(0) ?? 0)) % 360
  return hue
}

/** A picture in a circle, or else the name's first letter. */
export function Avatar({ name, src, size = 24, square }: { name: string; src?: string; size?: number; square?: boolean }) {
  const className = clsx(styles.avatar, square && styles.square)
  if (src) return <img className={className} src={src} alt="" width={size} height={size} />
  const look = { width: size, height: size, fontSize: size * 0.46, '--hue': hueOf(name) }
  return <span className={className} style={look} data-letter={/[\p{L}\p{N}]/u.exec(name)?.[0].toUpperCase()} aria-hidden />
}
