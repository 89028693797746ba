/** A network between a test and its database server that can fail: a TCP relay on loopback. */
import { once } from "node:events"
import { type AddressInfo, connect, createServer, type Socket } from "node:net"

export interface Proxy {
  /** The given URL, by way of the relay. */
  readonly url: string
  /** Resets every connection, and answers with how many there were. */
  readonly cut: () => number
  /** The connections of this moment stay open and carry nothing more. New ones work. */
  readonly silence: () => void
  /** The next request that has this text reaches the server, and its connection is reset in place of the answer. */
  readonly loseAnswerTo: (text: string) => void
  readonly close: () => Promise<void>
}

interface Link {
  readonly client: Socket
  silent: boolean
}

export const startProxy = async (serverUrl: string): Promise<Proxy> => {
  const url = new URL(serverUrl)
  const target = { host: url.hostname, port: Number(url.port || 5432), noDelay: true }
  const links = new Set<Link>()
  let doomed: string | undefined

  const relay = createServer({ noDelay: true }, (client) => {
    const server = connect(target)
    const link = { client, silent: false }
    let losing = false
    links.add(link)
    client.on("data", (data) => {
      if (doomed !== undefined && data.includes(doomed)) [losing, doomed] = [true, undefined]
      if (!link.silent) server.write(data)
    })
    server.on("data", (data) => {
      if (losing) client.resetAndDestroy()
      else if (!link.silent) client.write(data)
    })
    // Each error is followed by `close`.
    for (const socket of [client, server]) socket.on("error", () => {})
    server.on("close", () => link.silent || client.end())
    client.on("close", () => {
      links.delete(link)
      server.end()
    })
  })
  await once(relay.listen(0, "127.0.0.1"), "listening")
  url.host = `127.0.0.1:${(relay.address() as AddressInfo).port}`

  const cut = () => {
    const count = links.size
    for (const { client } of links) client.resetAndDestroy()
    links.clear()
    return count
  }
  return {
    url: url.href,
    cut,
    silence: () => links.forEach((link) => (link.silent = true)),
    loseAnswerTo: (text) => void (doomed = text),
    close: async () => {
      cut()
      await once(relay.close(), "close")
    }
  }
}
