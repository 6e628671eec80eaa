// SPDX-License-Identifier: MIT
// What every supported browser has, but Debian 12's TypeScript doesn't know.
interface CanvasPath {
    roundRect(x: number, y: number, width: number, height: number, radius: number): void;
}

interface Window {
    DecompressionStream: new (format: string) => TransformStream<Uint8Array, Uint8Array>;
}

// Only newer browsers have this.
interface Uint8ArrayConstructor {
    fromBase64?(text: string): Uint8Array;
}
