import { clsx } from 'clsx'
import { Check, Ellipsis, type LucideIcon } from 'lucide-react'
import { useId, useState, type KeyboardEvent, type ReactNode } from 'react'
import { useNavigate } from 'react-router'
import { Button, IconButton } from './Button'
import styles from './Menu.module.css'

interface MenuProps {
  label: string
  /** The button's content. By default it is three dots. */
  trigger?: ReactNode
  align?: 'start' | 'end'
  className?: string
  children: ReactNode
}

const itemsIn = (menu: Element) => [...menu.querySelectorAll<HTMLElement>('[role^=menuitem]:enabled')]

function moveFocus(event: KeyboardEvent<HTMLElement>) {
  const items = itemsIn(event.currentTarget)
  const at = items.findIndex((item) => item === document.activeElement)
  const to = { ArrowDown: (at + 1) % items.length, ArrowUp: Math.max(at, 0) - 1, Home: 0, End: -1 }[event.key]
  if (event.key === 'Tab') event.currentTarget.hidePopover()
  if (to === undefined) return
  event.preventDefault()
  items.at(to)?.focus()
}

export function Menu({ label, trigger, align = trigger ? 'start' : 'end', className, children }: MenuProps) {
  const id = useId()
  const [open, setOpen] = useState(false)
  const opener = { popoverTarget: id, 'aria-haspopup': 'menu', 'aria-expanded': open, className } as const
  return (
    <>
      {trigger ? (
        <Button variant="ghost" aria-label={label} {...opener}>
          {trigger}
        </Button>
      ) : (
        <IconButton size="small" icon={Ellipsis} label={label} {...opener} />
      )}
      <div
        id={id}
        popover="auto"
        role="menu"
        aria-label={label}
        tabIndex={-1}
        className={clsx(styles.menu, styles[align])}
        onKeyDown={moveFocus}
        onToggle={(event) => {
          setOpen(event.newState === 'open')
          if (event.newState === 'open') itemsIn(event.currentTarget)[0]?.focus()
        }}
      >
        {children}
      </div>
    </>
  )
}

interface ItemProps {
  icon?: LucideIcon
  /** Set for each of several choices. */
  checked?: boolean
  danger?: boolean
  disabled?: boolean
  /** At the end of the line. */
  detail?: ReactNode
  to?: string
  onSelect?: () => unknown
  children: ReactNode
}

export function MenuItem({ icon: Icon, checked, danger, disabled, detail, to, onSelect, children }: ItemProps) {
  const navigate = useNavigate()
  return (
    <button
      type="button"
      {...(checked === undefined ? { role: 'menuitem' } : { role: 'menuitemradio', 'aria-checked': checked })}
      disabled={disabled}
      className={clsx(styles.item, danger && styles.danger)}
      onClick={(event) => {
        event.currentTarget.closest<HTMLElement>('[popover]')?.hidePopover()
        if (to) void navigate(to)
        onSelect?.()
      }}
    >
      {Icon && <Icon />}
      <span className="truncate">{children}</span>
      {detail && <small>{detail}</small>}
      {checked !== undefined && <Check className={styles.check} />}
    </button>
  )
}

export const MenuSeparator = () => <hr className={styles.separator} />

export const MenuHeading = ({ children }: { children: ReactNode }) => <div className={styles.heading}>{children}</div>
