/** The accounts that turns run on, taken in turn. */
export class Accounts {
  #line: string[];

  constructor(names: string[]) {
    this.#line = [...names];
  }

  /** The next in line comes first. */
  get line(): readonly string[] {
    return this.#line;
  }

  next(except?: string): string | undefined {
    const account = this.#line.find((name) => name !== except);
    if (account !== undefined) this.add(account);
    return account;
  }

  has(account: string): boolean {
    return this.#line.includes(account);
  }

  /** Puts it at the back of the line. */
  add(account: string): void {
    this.remove(account);
    this.#line.push(account);
  }

  remove(account: string): void {
    this.#line = this.#line.filter((name) => name !== account);
  }
}
