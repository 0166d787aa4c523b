"""The results that `mizan results` lists: a store on the user's own machine."""
