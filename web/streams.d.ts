// Browsers have this, but the declarations of TypeScript 4 lack it.
declare const DecompressionStream: new (format: "gzip") => TransformStream<Uint8Array, Uint8Array>;
