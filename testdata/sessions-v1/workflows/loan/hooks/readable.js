export default async ({ tools, variables }) => (await tools.readFile({ file_path: variables.letter })).length > 0;
