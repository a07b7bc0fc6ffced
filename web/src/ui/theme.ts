import { createStore } from './store'

export type Theme = 'system' | 'light' | 'dark'

const key = 'archmax.theme'
const theme = createStore((localStorage.getItem(key) ?? 'system') as Theme)

export const useTheme = () => theme.use()

export function applyTheme(chosen = theme.get()) {
  localStorage.setItem(key, chosen)
  document.documentElement.dataset.theme = chosen
  theme.set(chosen)
}
