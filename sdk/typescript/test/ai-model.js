import { customProvider } from "ai";
import { MockLanguageModelV4 } from "ai/test";

/** @param {{tool: string, input: string}} step */
export function scriptedModel({ tool, input }) {
  return new MockLanguageModelV4({
    doGenerate: async ({ prompt }) => {
      const last = prompt.at(-1);
      const told = last?.role === "tool" ? last.content.find((part) => part.type === "tool-result")?.output : undefined;
      return {
        content: told
          ? [{ type: "text", text: told.type === "text" ? told.value : told.type }]
          : [{ type: "tool-call", toolCallId: "call_1", toolName: tool, input }],
        finishReason: { unified: told ? "stop" : "tool-calls", raw: undefined },
        usage: {
          inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
          outputTokens: { total: 1, text: 1, reasoning: 0 },
        },
        warnings: [],
      };
    },
  });
}

// The README's example names its model, and so gets this one.
const refunds = scriptedModel({ tool: "shop__refund", input: '{"order": "17", "amount": 250}' });
globalThis.AI_SDK_DEFAULT_PROVIDER = customProvider({ languageModels: { "openai/gpt-5": refunds } });
