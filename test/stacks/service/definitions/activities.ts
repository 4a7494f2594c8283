import { type Activities, CardDeclined } from '../generated/activities.js';

const activities: Activities = {
  charge(what) {
    if (what === 'expired') throw new CardDeclined({ reason: 'the card has expired' });
    return `paid: ${what}`;
  },
};

export default activities;
