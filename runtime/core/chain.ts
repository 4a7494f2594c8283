export interface Link<Item> {
  readonly item: Item;
  previous: Link<Item> | undefined;
  next: Link<Item> | undefined;
}

/**
 * A queue that can also lose an item from its middle. A `Set` is no substitute: finding its first item steps over
 * every deleted one, which makes draining a large one quadratic.
 */
export class Chain<Item> {
  first: Link<Item> | undefined;
  private last: Link<Item> | undefined;

  append(item: Item): Link<Item> {
    const link: Link<Item> = { item, previous: this.last, next: undefined };
    if (this.last) this.last.next = link;
    else this.first = link;
    this.last = link;
    return link;
  }

  /** The link keeps its `next`, so a walk may remove the item that it stands on. */
  remove(link: Link<Item>): void {
    if (link.previous) link.previous.next = link.next;
    else this.first = link.next;
    if (link.next) link.next.previous = link.previous;
    else this.last = link.previous;
  }

  *[Symbol.iterator](): Generator<Item> {
    for (let link = this.first; link; link = link.next) yield link.item;
  }
}
