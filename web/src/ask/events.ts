/** The JSON in each `data:` line of a stream of server-sent events. */
export async function* events<T>(stream: ReadableStream<Uint8Array>): AsyncGenerator<T> {
  const [reader, decoder] = [stream.getReader(), new TextDecoder()];
  let unfinished = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (unfinished + decoder.decode(read.value, { stream: true })).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length));
    }
  }
}
