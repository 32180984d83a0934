export const timelineViewType = 'binnacle.timeline';
