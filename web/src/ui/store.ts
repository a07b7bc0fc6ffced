import { useSyncExternalStore } from 'react'

/** A value that any code can set, and components follow. */
export function createStore<T>(value: T) {
  const listeners = new Set<() => void>()
  const subscribe = (listener: () => void) => {
    listeners.add(listener)
    return () => listeners.delete(listener)
  }
  return {
    get: () => value,
    set: (next: T) => {
      value = next
      for (const listener of listeners) listener()
    },
    use: function useStore() {
      return useSyncExternalStore(subscribe, () => value)
    },
  }
}
