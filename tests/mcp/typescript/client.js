// Lists a server's tools, makes some calls and reads their files, and prints all that it got.

const { major, server, calls } = JSON.parse(process.argv[2]);
const modules =
  major === 1
    ? ['sdk/client/index.js', 'sdk/client/stdio.js', 'sdk/client/streamableHttp.js']
    : ['client', 'client/stdio'];
const sdk = Object.assign({}, ...(await Promise.all(modules.map(name => import(`@modelcontextprotocol/${name}`)))));

const transport = server.url
  ? new sdk.StreamableHTTPClientTransport(new URL(server.url), {
      requestInit: { headers: { Authorization: `Bearer ${server.token}` } },
    })
  : new sdk.StdioClientTransport({ ...server, env: process.env });
const client = new sdk.Client({ name: 'test', version: '1' }, major === 1 ? {} : { versionNegotiation: { mode: 'auto' } });
const errors = [];
client.onerror = error => errors.push(String(error));
await client.connect(transport);

const got = { tools: (await client.listTools()).tools, results: [], files: {}, progress: [] };
for (const call of calls) {
  const options = { onprogress: ({ message }) => got.progress.push(message), resetTimeoutOnProgress: true };
  const result = await client.callTool(call, ...(major === 1 ? [undefined, options] : [options]));
  got.results.push(result);
  for (const link of result.content.filter(part => part.type === 'resource_link')) {
    got.files[link.name] = (await client.readResource({ uri: link.uri })).contents[0];
  }
}
console.log(JSON.stringify({ ...got, errors }));
await client.close();
