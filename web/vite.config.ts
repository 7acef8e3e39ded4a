import tailwindcss from "@tailwindcss/vite";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [tailwindcss()],
  build: {
    outDir: "../src/treeshelf/server/static",
    emptyOutDir: true,
    assetsInlineLimit: 0, // the server's content security policy allows no `data:` fonts
    reportCompressedSize: false,
    rolldownOptions: {
      // Libraries mark modules "use client", which means nothing without a React server.
      onLog: (level, log, show) => log.code === "MODULE_LEVEL_DIRECTIVE" || show(level, log),
    },
  },
  // The Host header is passed on as it is, since the server compares it with Origin.
  server: { proxy: { "/api": { target: "http://127.0.0.1:8000", changeOrigin: false } } },
});
