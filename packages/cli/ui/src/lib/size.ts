import type { RefObject } from "preact"
import { useLayoutEffect, useState } from "preact/hooks"

export const useSize = (
  element: RefObject<HTMLElement | null>
): { readonly width: number; readonly height: number } => {
  const [size, setSize] = useState({ width: 0, height: 0 })
  useLayoutEffect(() => {
    const target = element.current!
    const observer = new ResizeObserver(() => setSize({ width: target.clientWidth, height: target.clientHeight }))
    observer.observe(target)
    return () => observer.disconnect()
  }, [])
  return size
}
