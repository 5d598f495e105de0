// A catalog for each database of a store that the subject connects to.
import { Catalog, CATALOG_QUERY, type CatalogRow } from './catalog.ts';
import type { Databases } from './databases.ts';

/** A footprint names tables of the store's own database, so a statement in another may affect any other statement. */
class OtherCatalog extends Catalog {
  override footprintOf(): undefined {
    return undefined;
  }
}

export class Catalogs {
  readonly own = new Catalog();
  readonly #byDatabase = new Map<string, Catalog>();

  constructor(ownDatabase: string) {
    this.#byDatabase.set(ownDatabase, this.own);
  }

  get clockReader(): string | undefined {
    return [...this.#byDatabase.values()].find(({ clockReader }) => clockReader)?.clockReader;
  }

  /** For the connection that opens with this start-up message. */
  forStartUp(bytes: Buffer): Catalog {
    // After its length and its version come pairs of a name and a value. The database defaults to the user's name.
    const pairs = [...bytes.toString('utf8', 8).matchAll(/([^\0]+)\0([^\0]*)\0/g)];
    const valueOf = (wanted: string): string => pairs.findLast(([, name]) => name === wanted)?.[2] ?? '';
    const database = valueOf('database') || valueOf('user');
    const catalog = this.#byDatabase.get(database) ?? new OtherCatalog();
    this.#byDatabase.set(database, catalog);
    return catalog;
  }

  async study(databases: Databases): Promise<void> {
    if (![...this.#byDatabase.values()].some(({ isStale }) => isStale)) return;
    await databases.each(async (client, { name }) => {
      const catalog = this.#byDatabase.get(name);
      if (catalog?.isStale) catalog.learn((await client.query<CatalogRow>(CATALOG_QUERY)).rows);
    });
  }
}
