export default {
  increment: async (input: number) => input + 1,
  echo: async (text: string) => text,
};
