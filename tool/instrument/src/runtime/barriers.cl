// Finds a barrier that only some work-items of a group reach. See rewrite/barriers.rs for the method.

// The values of `split_region` that are no region. A region is named by its offset in the source.
#define CHK_TOGETHER 0
#define CHK_REJOINED 0xFFFFFFFFu

// A barrier must follow.
CHK_INLINE void chk_prepare_votes(private chk_item *chk, local uint *ballots) {
    chk->ballots = ballots;
    if (chk->local_number == 0) ballots[0] = ballots[1] = ballots[2] = ballots[3] = 0;
}

// A word for each answer to the latest vote. Two pairs take turns, so that a fast work-item cannot
// overwrite what a slow one has yet to read.
CHK_INLINE volatile local uint *chk_ballot(private chk_item *chk, bool choice) {
    return chk->ballots + chk->votes_taken % 2 * 2 + choice;
}

// Gives the way that the whole group takes: the common one, or else the preferred one.
CHK_INLINE bool chk_vote(private chk_item *chk, bool choice, uint site, bool preferred, uint region) {
    chk->votes_taken++;
    if (!chk->is_outvoted) *chk_ballot(chk, choice) = chk->votes_taken;
    barrier(CLK_LOCAL_MEM_FENCE);
    bool has_no = *chk_ballot(chk, false) == chk->votes_taken;
    bool has_yes = *chk_ballot(chk, true) == chk->votes_taken;
    if (has_no && has_yes) {
        chk_note(chk->log, CHK_SPLIT, site + 1);
        if (chk->split_region == CHK_TOGETHER) {
            chk->split_region = region;
            chk->split_site = site;
        }
        if (choice != preferred) {
            chk->is_outvoted = 1;
            chk->is_tracking = 0;
        }
    }
    return has_yes && (preferred || !has_no);
}

// The group leaves this part of the source, so a split within it is over.
CHK_INLINE bool chk_leave(private chk_item *chk, uint start, uint end) {
    if (chk->split_region >= start && chk->split_region < end) chk->split_region = CHK_REJOINED;
    return false;
}

CHK_INLINE bool chk_vote_on_loop(private chk_item *chk, bool choice, uint site, uint start, uint end) {
    bool goes_on = chk_vote(chk, choice, site, true, start);
    if (!goes_on) chk_leave(chk, start, end);
    return goes_on;
}

// Comes before each call that the whole group must make.
CHK_INLINE void chk_arrive(private chk_item *chk, uint site) {
    if (chk->split_region == CHK_TOGETHER || chk->split_region == CHK_REJOINED) return;
    chk_report(chk, site, CHK_DIVERGENT, 0, chk->split_site, 0);
    chk->split_region = CHK_REJOINED;
}
