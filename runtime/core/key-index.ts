import { Chain } from './chain.js';

/** Values that `===` compares, one after another. It ends early where the next is not known. */
export type Key = readonly unknown[];

class Node<Item> {
  /** Those whose key begins with this node's. */
  readonly all = new Chain<Item>();
  /** Those whose key is this node's. */
  readonly own = new Chain<Item>();
  children: Map<unknown, Node<Item>> | undefined;

  child(part: unknown): Node<Item> {
    this.children ??= new Map();
    const child = this.children.get(part) ?? new Node<Item>();
    this.children.set(part, child);
    return child;
  }
}

/** Finds the items whose keys agree with a key as far as both go. */
export class KeyIndex<Item> {
  private readonly root = new Node<Item>();

  /** Gives the function that removes it. */
  add(key: Key, item: Item): () => void {
    const nodes = [this.root];
    let last = this.root;
    for (const part of key) {
      last = last.child(part);
      nodes.push(last);
    }
    const places = nodes.map((node) => ({ node, link: node.all.append(item) }));
    const own = last.own.append(item);
    return () => {
      last.own.remove(own);
      for (const [depth, { node, link }] of places.entries()) {
        node.all.remove(link);
        if (!node.all.first) nodes[depth - 1]?.children?.delete(key[depth - 1]);
      }
    };
  }

  /** Each item is in one of them, and each has its items in the order in which they were added. */
  find(key: Key): Chain<Item>[] {
    const chains: Chain<Item>[] = [];
    let node = this.root;
    for (const part of key) {
      chains.push(node.own);
      const child = node.children?.get(part);
      if (!child) return chains;
      node = child;
    }
    return [...chains, node.all];
  }
}
