/**
 * A map of things that come and go, of which there is often only one. A `Map` hashes each new key and
 * builds a new table whenever it runs empty, so the oldest entry is kept outside it.
 */
export class Registry<Value> {
  #firstKey: string | undefined;
  #first: Value | undefined;
  readonly #rest = new Map<string, Value>();

  get size(): number {
    return this.#rest.size + (this.#first === undefined ? 0 : 1);
  }

  get(key: string): Value | undefined {
    if (key === this.#firstKey) return this.#first;
    return this.#rest.size === 0 ? undefined : this.#rest.get(key);
  }

  set(key: string, value: Value): void {
    if (this.size > 0 && key !== this.#firstKey) return void this.#rest.set(key, value);
    this.#firstKey = key;
    this.#first = value;
  }

  delete(key: string): void {
    if (key === this.#firstKey) this.#firstKey = this.#first = undefined;
    else this.#rest.delete(key);
  }

  values(): Value[] {
    return this.#first === undefined ? [...this.#rest.values()] : [this.#first, ...this.#rest.values()];
  }
}
